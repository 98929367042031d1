"""How well gaps are grouped, with the default embedder and without. Run: python -m tests.benchmarks.gap_grouping

The groups are model-labelled, and the threshold was chosen on other questions.
"""

import random
from collections import namedtuple
from itertools import combinations

from bot.hr.gaps import grouping
from index.models.choice import ModelChoice
from index.models.loading import load_embedder

GROUPS = (
    ("Do we get a day off for volunteering?", "Is there paid volunteer leave?", "volunteer days?", "做志愿者有假吗？"),
    ("Does the company match donations?", "Will you match what I give to charity?"),
    ("Can I expense a standing desk?", "Is a standing desk reimbursed?", "升降桌可以报销吗？"),
    ("Can I expense noise-cancelling headphones?", "Will you pay for my headphones?"),
    ("Is there a shower in the office?", "Where can I shower after cycling in?", "公司有淋浴间吗？"),
    ("Is there a prayer room?", "Where can I pray at work?"),
    (
        "How do I get an employment verification letter?",
        "I need proof of employment for my landlord",
        "在职证明怎么开？",
    ),
    ("How do I change my name in the HR system?", "I got married and need to update my surname"),
    ("Can I buy my old laptop?", "May I keep my laptop when it is replaced?", "旧电脑可以买下来吗？"),
    ("Are there chargers for electric cars?", "Can I charge my EV at the office?"),
    ("Can I get a salary advance?", "Is it possible to be paid early?", "工资可以预支吗？"),
    ("公积金比例是多少？", "住房公积金按什么比例交？", "公积金交多少"),
    ("有高温补贴吗？", "夏天发高温费吗？"),
    ("实习生能转正吗？", "实习结束后怎么留用？"),
    *((text,) for text in ("Can I expense a suit?", "Is there a nap room?", "Do we get a day off for moving house?")),
    *((text,) for text in ("How do I change my bank account?", "有取暖补贴吗？", "收入证明找谁盖章？")),
)
Asked = namedtuple("Asked", "turn_id question label")


def main():
    labelled = [(text, label) for label, group in enumerate(GROUPS) for text in group]
    random.Random(1).shuffle(labelled)
    asked = [Asked(number, *each) for number, each in enumerate(labelled, 1)]
    embedded = load_embedder(ModelChoice()).embed_queries([*grouping._PROBES, *(each.question for each in asked)])
    for name, vectors in (("by meaning", embedded), ("by words", None)):
        group, _ = grouping._assign(asked, [], vectors, "")
        pairs = [(a.label == b.label, group[a.turn_id] == group[b.turn_id]) for a, b in combinations(asked, 2)]
        alike, right, wrong = sum(same for same, _ in pairs), pairs.count((True, True)), pairs.count((False, True))
        print(f"{name}: {len(asked)} questions; {right} of {alike} like pairs joined, and {wrong} unlike pairs")


if __name__ == "__main__":
    main()
