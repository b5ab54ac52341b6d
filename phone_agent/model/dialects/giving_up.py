"""Whether a model's last words say that it failed.

A model tuned on a format with one way to finish will not reliably use a second, but it does say
so in words. Only the model's own statement counts: about the task, or opening the message. A
failure that it quotes, reports as the answer, or adds to a success does not.
"""

import re

from phone_agent.actions import Finish
from phone_agent.config.prompts import render

_QUOTED = re.compile(r'"[^"]{0,200}"|“[^”]{0,200}”|「[^」]{0,200}」|(?<!\w)\'[^\']{0,200}\'(?!\w)')
_RELAYED = re.compile(  # words passed on to somebody are a quotation too
    r"已经?(?:告诉|告知|发送|回复|通知)[^。，但]{0,60}"
    r"|\b(?:told|sent|replied)\b(?:(?! but )[^.,]){0,120}",
    re.IGNORECASE,
)
_CANNOT = (
    r"(?:could ?n[o'’]t|can ?not|can['’]t|unable to|(?:not|n['’]t) able to|failed to"
    r"|did ?n[o'’]t manage to)"
)
_ADMISSIONS = [
    # A label
    r"^\W{0,3}(?:(?:task )?fail(?:ed|ure)|(?:任务|操作|执行)?失败)(?: ?[]:：.。!！,，】-]|$)",
    # A step that failed, and then the reason, with no word of a later success
    r"^(?!.*(?:成功|重试|已(?:下单|登录|发送|完成)))(?:下单|登录|发送|支付|付款|提交|安装)失败[，,：:]",
    r"^(?!.*\bbut\b)(?:(?:log|sign)[ -]?in|checkout|payment|sending|installation) failed[,:]",
    r"^(?![^.]*\bbut\b)the \w+ (?:could not|couldn['’]t) be (?:placed|sent|submitted|completed)",
    # A statement about the task
    r"(?:^|[\W该此本个次前])任务(?:执行|暂时|目前)?(?:失败|未能?完成|没有?完成|无法(?:完成|继续))"
    r"(?![的率数])",
    r"(?:无法|未能|没能|不能)(?:继续)?(?:完成|执行)[^，。,.]{0,6}(?:任务|请求|要求)",
    r"(?:^|[，。,]|因此|所以)我?(?:无法|未能|没能)(?:完成|继续)(?:[。！.!]|操作|$)",
    rf"{_CANNOT} (?:complete|finish|do|carry out) (?:the|this|your) (?:task|request)",
    r"\b(?:the|this) task (?:has failed|failed|is impossible|(?:is|was) not (?:done|completed)"
    r"|(?:could not|cannot|can't) be)",
    # An opening admission, with or without an apology
    r"^(?:很|非常)?(?:抱歉|对不起|遗憾)[^。]{0,80}(?:无法|未能|没能|不能|失败|找不到|[没未]有?找到)",
    r"^我?(?:暂时|目前)?(?:无法|未能|没能)(?![^，。,]{0,30}(?:已|的.{0,10}[有是共]))",
    rf"^(?:(?:i['’]m |i am )?sorry|unfortunately)[^.]{{0,80}}{_CANNOT}",
    rf"^(?:i(?: was| am|['’]m| have)? ?)?{_CANNOT} (?!find any (?:new|unread|more|other|err))",
    # Something was missing, and so it could not go on
    r"^(?![^。]{0,80}已)[^。]{0,40}(?:[没未]有?找到|找不到)[^。]{0,60}[，,](?:因此|所以)?(?:无法|未能)",
    rf"^[^.]{{0,120}}, so i (?:was |am )?{_CANNOT} ",
]
_ADMISSION = re.compile("|".join(_ADMISSIONS), re.IGNORECASE)


def finish(message: str) -> Finish:
    own_words = _RELAYED.sub("已…", _QUOTED.sub("…", message.strip()))
    return Finish(message=message, success=not _ADMISSION.search(own_words))


def last_words(action: Finish) -> str:
    """A message that `finish` reads as this action's verdict."""
    if action.success or not finish(action.message).success:
        return action.message
    return render("turn#failure", "en", message=action.message)
