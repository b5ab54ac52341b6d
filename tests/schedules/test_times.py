"""Times as people write them."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from phone_agent.core.errors import BadInput
from phone_agent.schedules.times import read_time

SHANGHAI = ZoneInfo("Asia/Shanghai")
NOW = datetime(2027, 1, 30, 23, 50, tzinfo=SHANGHAI)

REPEATING = {
    "0 8 * * *": [
        "08:00",
        " 8:00 ",
        "8am",
        "8 A.M.",
        "daily 08:00",
        "Every day at 8:00",
        "每天8点",
        "每天早上八点",
    ],
    "30 8 * * 1-5": [
        "weekdays 8:30",
        "8:30am on weekdays",
        "工作日 ８：３０",
        "每个工作日早上8点半",
    ],
    "15 20 * * 1,4": [
        "mon,thu 20:15",
        "Mondays and Thursdays 8:15pm",
        "每周一、周四晚上8点15分",
        "周一、周四二十点十五分",
    ],
    "0 9 * * 5,6,0,1": ["fri-mon 9:00", "Friday to Monday at 9am", "每周五到周一 9点"],
    "0 10 * * 0": ["每周日 10:00", "星期天上午10点", "周日十点", "every sunday 10:00"],
    "0 0 * * *": ["12am", "0:00", "凌晨12点", "零点", "零点零分"],
    "0 12 * * *": ["12pm", "中午12点"],
    "0 13 * * *": ["中午1点", "下午1点", "下午13:00"],
    "*/30 * * * *": ["every 30 minutes", "every 30m", "每30分钟", "*/30  *  * * *"],
    "0 * * * *": ["hourly", "every hour", "每小时", "every 60 min"],
    "0 */2 * * *": ["every 2 hours", "每隔2小时", "每两个小时"],
    "5 4 1,15 * mon": ["5 4 1,15 * MON"],
}


@pytest.mark.parametrize("cron", REPEATING)
def test_a_time_that_repeats_becomes_a_cron_line(cron):
    assert {text: read_time(text, NOW) for text in REPEATING[cron]} == dict.fromkeys(
        REPEATING[cron], cron
    )


@pytest.mark.parametrize(
    "text",
    ["2027-01-31 09:00", "2027-01-31T09:00:00", "tomorrow 9am", "2027年1月31日上午9点", "明天9点"],
)
def test_a_date_means_once(text):
    assert read_time(text, NOW) == datetime(2027, 1, 31, 9, tzinfo=SHANGHAI)


@pytest.mark.parametrize(
    "text",
    [
        *("", "8", "soon", "25:00", "8:60", "8:5", "13am", "8:00 and 9:00", "monday"),
        *("daily 8:00 except sunday", "not monday 8:00", "every other day 8:00", "每月1日 8:00"),
        *("daily monday 8:00", "晚上12点", "8:00 utc", "2027-02-30 8:00", "tomorrow monday 8:00"),
        *("七八点", "周一到五八点", "二十五点"),
        *("every 7 minutes", "every 0 minutes", "every 5 hours", "8:00:30"),
        *("61 * * * *", "0 8 * *", "* * * * * *", "0 0 31 2 *"),
    ],
)
def test_a_time_that_is_not_wholly_understood_is_refused(text):
    with pytest.raises(BadInput, match=r"Cannot read the time|does not fit evenly"):
        read_time(text, NOW)
