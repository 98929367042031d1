import pytest_asyncio

from agent.agent import Agent
from agent.question import Question, Said
from agent.reasoning.model import LanguageModel
from tests.libraries import open_library
from tests.stand_ins.language_model import LanguageModelServer

DOCUMENTS = {
    "travel.md": """# Travel policy

## Hotels

The hotel cap is $180 per night. However, in Zurich the cap is $260.

## Meals

| City tier | Breakfast | Dinner |
|---|---|---|
| Capital cities | $14 | $48 |
| Small towns | $9 | $31 |

## Booking a flight

1. Ask your manager to approve the trip.
1. Open the travel portal and choose an economy fare.
1. Enter your cost centre.
1. Forward the confirmation to Finance.
""",
    "stipend-us.md": "# Phone stipend (US)\n\n## Amount\n\nThe phone stipend is $40 a month.\n\n"
    "## Payment\n\nThe phone stipend is paid with the last paycheck of each month.\n",
    "stipend-canada.md": "# Phone stipend (Canada)\n\n## Amount\n\nThe phone stipend is $55 a month.\n\n"
    "## Payment\n\nThe phone stipend is paid with the last paycheck of each month.\n",
    "health.md": "# Health insurance\n\nEmployees, their spouses and their children are insured from the first day.\n",
    "contracts/a.md": "# Contract CT-2201\n\nThe cleaning contract CT-2201 ends on 31 March.\n",
    "contracts/b.md": "# Contract CT-2210\n\nThe catering contract CT-2210 ends on 30 June.\n",
    "faq.txt": "Q: Can I bring a guest to the canteen?\nA: Yes, on Fridays.\n\n"
    "Q: Where do I collect parcels?\nA: At the mail room on the ground floor.\n",
    "休假制度.md": """# 休假制度

第一章 总则

第一条 本制度适用于全体正式员工。

第二章 假期

第二条 女员工生育享受产假158天。

第三条 申请产假应当提交下列材料：
（一）医院出具的预产期证明；
（二）身份证复印件。

第四条 员工每年享有带薪年休假10天。
""",
    "财务制度.md": "# 财务制度\n\n第一条 付款审批时限为 5 个工作日。\n\n第二条 公司协议酒店名单由行政部维护。\n",
    "网络.md": "# 网络\n\n问：如何连接VPN？\n答：安装客户端后，用工号登录即可连接VPN。\n",
    "pay-bands.md": "---\nreaders: [slack:UBOSS]\n---\n# Pay bands\n\n"
    "The salary band for zookeepers is $61,000 to $74,000.\n",
    "parking.md": "---\nexpires: 2998-12-31\n---\n# Parking\n\nA parking permit costs $20 a month.\n",
    "parking-new.md": "---\neffective: 2999-01-01\n---\n# Parking\n\nA parking permit costs $35 a month.\n",
    "old-bikes.md": "---\nexpires: 2001-01-01\n---\n# Bicycles\n\nThe bicycle repair allowance is $70 a year.\n",
}


class Chat:
    """One conversation with the agent."""

    def __init__(self, agent):
        self._agent = agent
        self._history = ()

    async def ask(self, text, **fields):
        reply = await self._agent.answer(Question(text, self._history, **fields))
        self._history += (Said("user", text), Said("assistant", reply.text))
        return reply


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def agent(tmp_path_factory):
    async with open_library(tmp_path_factory.mktemp("library"), DOCUMENTS) as library:
        yield Agent(library)


@pytest_asyncio.fixture(loop_scope="module")
async def chat(agent):
    return Chat(agent)


@pytest_asyncio.fixture(loop_scope="module")
async def server():
    with LanguageModelServer() as server:
        server.model = LanguageModel(server.settings())
        yield server
        await server.model.close()
