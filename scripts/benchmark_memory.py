"""Recall's speed and recall@5 in a store of 10,000 entries.

    python scripts/benchmark_memory.py [--model NAME_OR_FOLDER] [--home FOLDER] [--few]

memory_queries.tsv has the tasks and the entry that each should bring up (model-labelled). The
other entries are generated. A kept --home saves embedding them again.
"""

import argparse
import csv
import itertools
import random
import sys
import tempfile
import time
from collections import defaultdict
from datetime import date
from pathlib import Path
from statistics import median, quantiles

from PIL import Image

from phone_agent.config.settings import load_settings
from phone_agent.core.screen import Screen
from phone_agent.memory import Memory
from phone_agent.memory.pages import Entry, MemoryPage
from phone_agent.memory.store import Store

ENTRIES, APPS, LESSONS_AN_APP = 10_000, 100, 20
PARTS = [
    (
        " ",
        "Ana,Ben,Chloe,Dev,Elif,Femi,Gus,Hana,Ivan,Jo,Kofi,Lena,Mo,Nina,Omar,Pia",
        "wants to buy,will book,asked about,has borrowed,recommends,paid for,dislikes,reserved",
        "a tent,a desk lamp,concert tickets,a guitar,garden tools,a printer,a ferry trip,chess",
        "in spring,on Friday,for the office,in the morning,for the weekend,near the station",
    ),
    (
        "",
        "小王,老李,阿芳,张姐,陈老师,刘经理,表哥,舅舅,房东,邻居,小赵,孙叔,周总,吴姨,郑工,班长",
        "周末,上个月,每天晚上,春节前,下班后,在公司",
        "想买,订过,推荐了,借走了,问起过,不喜欢,退掉了,送来了",
        "一顶帐篷,台灯,演唱会门票,一把吉他,两袋花土,打印机,一双手套,桌游",
    ),
]


def fill(store, wanted, few):
    fillers = [
        joint.join(choice)
        for joint, *parts in PARTS
        for choice in itertools.product(*(part.split(",") for part in parts))
    ]
    chance = random.Random(0)
    chance.shuffle(fillers)
    own = wanted if few else wanted + fillers[: ENTRIES - APPS * LESSONS_AN_APP - len(wanted)]
    chance.shuffle(own)
    pages = {store.notes: (MemoryPage.new("Notes"), own)}
    for number in range(APPS):
        page = MemoryPage.new(f"App{number}", app=f"App{number}", owner="default")
        pages[f"wiki/com.app{number}.md"] = page, [fillers.pop() for _ in range(LESSONS_AN_APP)]
    for name, (page, texts) in pages.items():
        for text in texts:
            page.add(Entry(text, "benchmark", date(2026, 1, 1)))
        store.write(name, page, durable=False)


def timed(memory, task, screen):
    began = time.perf_counter()
    notes = memory.recall(task, screen)
    return notes, (time.perf_counter() - began) * 1000


def measure(title, settings, cases):
    def open_memory():
        return Memory(settings, lambda notice: sys.exit(notice.text))

    screen = Screen(Image.new("RGB", (1, 1)), "com.app7", "App7")
    building = timed(open_memory(), "warm up", screen)[1]
    memory = open_memory()
    first = timed(memory, "warm up", screen)[1]
    times, scores = [], defaultdict(list)
    for case in cases:
        times.append(timed(memory, case["task"], screen)[1])
        notes = memory.recall(case["task"])[:5]
        right = any(case["entry"] in note for note in notes) if case["entry"] else not notes
        scores[case["group"]].append(right)
    print(f"{title}\n  catching up with the files {building / 1000:.1f} s")
    print(f"  a run's first recall {first:.0f} ms")
    print(f"  later ones: median {median(times):.1f} ms, p95 {quantiles(times, n=20)[-1]:.1f} ms")
    for group, rights in scores.items():
        label = "unrelated tasks given no note" if group == "unrelated" else f"recall@5, {group}"
        print(f"  {label}: {sum(rights)} of {len(rights)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="an embeddings model, to measure with meaning too")
    parser.add_argument("--home", type=Path)
    parser.add_argument("--few", action="store_true", help="the user's notes are the 40 alone")
    arguments = parser.parse_args()
    with Path(__file__).with_name("memory_queries.tsv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file, delimiter="\t"))
    with tempfile.TemporaryDirectory() as scratch:
        settings = load_settings(home=arguments.home or scratch, agent="benchmark", memory=True)
        store = Store(settings)
        if store.root.exists() and not (store.root / store.notes).exists():
            sys.exit(f"{store.root} is a real store. Give --home an empty folder.")
        fill(store, [case["entry"] for case in cases if case["entry"]], arguments.few)
        off = {"embeddings_model": None, "embeddings_base_url": None}
        measure("Words alone", settings.model_copy(update=off), cases)
        if arguments.model:
            with_model = settings.model_copy(update={"embeddings_model": arguments.model})
            measure(f"With {arguments.model}", with_model, cases)


if __name__ == "__main__":
    main()
