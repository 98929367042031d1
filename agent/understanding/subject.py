"""What a question is about, apart from the aspect of it that is asked for."""

from functools import cache

from index.search import terms

# Each of these needs another word to mean anything: the deadline for what, approval of what?
_ASPECTS = """
    allowed amount apply approval approve ask cap company condition cost date deadline detail document due eligible
    form get give go happen help info information issue limit long maximum minimum more need number often paperwork
    policy problem procedure process qualify question rate requirement rule send something standard step submit take
    thing time want work
    材料 资料 手续 流程 步骤 程序 条件 要求 标准 期限 时间 上限 限制 金额 比例 规定 政策 制度 问题 事情 情况
    申请 审批 批准 办理 提交 准备 需要 截止 多久 多长时间 时候 几天 咨询 了解
    知道 公司 具体 详细 一个 有点 做 办 找 问 交 钱 合法 允许 行
"""


def subject(text: str) -> list[str]:
    return [word for word in terms.subject_words(text) if word not in _aspects()]


@cache
def _aspects() -> frozenset[str]:
    return frozenset(terms.words(_ASPECTS))
