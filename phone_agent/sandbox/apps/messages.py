"""The Messages app: a list of people, and a conversation with each."""

from functools import partial

from phone_agent.sandbox.apps.base import App, Dialog
from phone_agent.sandbox.fonts import text_width, wrap
from phone_agent.sandbox.ui import TITLE_BAR, Field, PageBuilder

CONTACTS = {  # a name, the name in Chinese, and the last thing that they wrote
    "Li": ("小李", "Did you find a headset?", "耳机找到了吗？"),
    "Lin": ("小林", "Thanks for yesterday", "昨天谢谢你"),
    "Mum": ("妈妈", "Call me when you are free", "有空给我打电话"),
    "Wang Wei": ("王伟", "The slides are ready", "幻灯片做好了"),
    "Wang Wen": ("王文", "See you on Friday", "周五见"),
    "Courier": ("快递员", "Your parcel is on its way", "您的包裹正在派送"),
}


class Messages(App):
    """The app for text messages."""

    package = "com.google.android.apps.messaging"
    names = ("Messages", "信息")
    activity = ".ui.ConversationListActivity"
    icon = ("chat", "#1a73e8")

    def clear(self) -> None:
        super().clear()
        self.fields["message"] = Field(self.t("Text message", "输入消息"), multiline=True)
        self.inbox = {who: [self.t(*said)] for who, (_, *said) in CONTACTS.items()}
        self.sent: list[tuple[str, str]] = []  # to whom, by their English name, and what
        self.read: set[str] = set()
        self.contact = "Li"

    def shown_name(self, who: str) -> str:
        return self.t(who, CONTACTS[who][0])

    def chat_with(self, who: str) -> None:
        self.contact = who
        self.read.add(who)
        self.fields["message"].set("")
        self.go("chat")
        self.scrolls["chat"] = 1e6

    def send(self) -> None:
        draft = self.fields["message"]
        if draft.text:
            self.sent.append((self.contact, draft.text))
            draft.set("")

    def ask_to_delete(self, who: str) -> None:
        t = self.t
        title, note = (
            t("Delete conversation?", "删除对话？"),
            t("This cannot be undone.", "此操作无法撤销。"),
        )
        delete = partial(self.inbox.pop, who)
        self.popups["home"] = Dialog(title, note, t("Cancel", "取消"), t("Delete", "删除"), delete)

    def draw_home(self, page: PageBuilder) -> None:
        self.title_bar(page, self.name)
        with page.scrolling(TITLE_BAR, page.height):
            for index, (who, said) in enumerate(self.inbox.items()):
                top, name = index * 72, self.shown_name(who)
                tap, hold = partial(self.chat_with, who), partial(self.ask_to_delete, who)
                box = (0, top, page.width, top + 71)
                page.add("box", box, fill="card", row=name, id="thread", on_tap=tap, on_hold=hold)
                page.icon(40, top + 36, "person", 23, fill="#7a93b8", color="white", row=name)
                page.text(76, top + 24, name, 17, row=name, id="name")
                preview = wrap(said[-1], 14, page.width - 100)[0]
                page.text(76, top + 49, preview, 14, color="muted", row=name, id="snippet")

    def draw_chat(self, page: PageBuilder) -> None:
        self.title_bar(page, self.shown_name(self.contact))
        bar, right = page.height - 68, page.width - 12
        bubbles = [(text, False) for text in self.inbox[self.contact]]
        bubbles += [(text, True) for who, text in self.sent if who == self.contact]
        with page.scrolling(TITLE_BAR, bar):
            top = 12
            for text, mine in bubbles:
                lines = wrap(text[:400], 15, page.width * 0.7)
                width = max(text_width(line, 15) for line in lines) + 28
                left, bottom = right - width if mine else 12, top + 18 + 22 * len(lines)
                page.add(
                    "box",
                    (left, top, left + width, bottom),
                    fill="blue" if mine else "card",
                    radius=16,
                )
                for index, line in enumerate(lines):
                    page.text(
                        left + 14,
                        top + 20 + index * 22,
                        line,
                        color="white" if mine else "ink",
                        id="text",
                    )
                top = bottom + 10
        self.field(page, (12, bar + 8, right - 80, bar + 50), "message")
        page.button(
            (right - 72, bar + 8, right, bar + 50), self.t("Send", "发送"), self.send, id="send"
        )
