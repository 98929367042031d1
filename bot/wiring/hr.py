"""HR's buttons, commands and jobs."""

import asyncio
from contextlib import AsyncExitStack
from functools import partial

from apscheduler.triggers.cron import CronTrigger
from apscheduler.triggers.interval import IntervalTrigger

from bot.coordination.schedule import POLL_SECONDS, Work
from bot.footnote import Footnote
from bot.hr.approved.approval import Approving
from bot.hr.approved.suspension import Suspending
from bot.hr.commands import Commands
from bot.hr.desk import Desk
from bot.hr.extension import HrExtension
from bot.hr.feedback.rating import Rating
from bot.hr.gaps import digest
from bot.hr.gaps.closing import Closing
from bot.hr.gaps.grouping import group_some
from bot.hr.handover.question import HandOver
from bot.hr.handover.reply import Replying
from bot.hr.notices.concerned import Noticing
from bot.hr.notices.following import Following
from bot.hr.notices.sending import Telling
from bot.hr.owners.reminders import Reminding
from bot.hr.owners.troubles import Trouble
from bot.settings.fields import Settings

REMINDER_HOUR = 9


async def attach(footnote: Footnote, settings: Settings, stack: AsyncExitStack) -> None:
    desk = Desk(footnote, settings)
    hand_over, suspending, reminding = HandOver(desk), Suspending(desk), Reminding(desk)
    footnote.turns.extensions.append(HrExtension(desk, hand_over, suspending))
    _add_interactions(footnote, desk, hand_over, reminding)
    _add_jobs(footnote, desk, suspending, reminding)


def _add_interactions(footnote: Footnote, desk: Desk, hand_over: HandOver, reminding: Reminding) -> None:
    on, following, commands = footnote.interactions.on, Following(desk), Commands(desk, footnote.agent)
    on("rate", Rating(desk, hand_over).rate)
    on("section", following.show)
    on("follow", following.follow)
    on("unfollow", following.unfollow, while_paused=True)
    on("ask_hr", hand_over.ask)
    on("hr_reply", Replying(desk).reply)
    on("approve", Approving(desk).approve)
    on("still_right", reminding.confirm)
    on("later", reminding.put_off)
    on("erase_memory", commands.erase_memory, while_paused=True)
    on("help", commands.help, commands=("help", "帮助"), while_paused=True)
    on("following", following.listing, commands=("following", "what i follow", "我的关注", "关注"))
    on("memory", commands.memory, commands=("memory", "what you remember", "记忆", "你记得什么"))
    on("forget", commands.forget, commands=("forget me", "forget", "忘记我"), while_paused=True)
    on("mute", commands.mute, commands=("stop notices", "stop", "停止通知"), while_paused=True)
    on("unmute", commands.unmute, commands=("start notices", "start", "开启通知"), while_paused=True)
    for part in (commands.welcome, reminding.home, following.listing, commands.notices, commands.memory):
        footnote.interactions.on_home(part)


def _add_jobs(footnote: Footnote, desk: Desk, suspending: Suspending, reminding: Reminding) -> None:
    noticing, closing, telling, replying = Noticing(desk), Closing(desk), Telling(desk), Replying(desk)

    async def notices() -> None:
        await noticing.run()
        if not footnote.access.is_paused:
            await telling.run()

    async def gaps() -> None:
        await group_some(desk)
        if not footnote.access.is_paused:
            await closing.run()

    async def hand_overs() -> None:
        await suspending.run()
        await replying.follow_up()
        if not footnote.access.is_paused:
            await suspending.tell_approvers()

    def after_pause(work: Work) -> Work:
        """It waits, since its next time may be a week off."""

        async def run() -> None:
            while footnote.access.is_paused:  # noqa: ASYNC110
                await asyncio.sleep(POLL_SECONDS)
            await work()

        return run

    def often(longest: float) -> IntervalTrigger:
        """Often enough that a short rest is not drawn out."""
        return IntervalTrigger(seconds=min(longest, max(1, desk.settings.notice_delay_seconds / 4)))

    add, at = footnote.schedule.add, partial(CronTrigger, timezone=desk.zone)
    add("hr gaps", often(60), gaps)
    add("hr notices", often(60), notices)
    add("hr hand-overs", often(60), hand_overs)
    add("hr troubles", often(900), after_pause(Trouble(desk).run))
    add("hr reminders", at(day_of_week="mon-fri", hour=REMINDER_HOUR), after_pause(reminding.run))
    # The later hours are for when the HR channel could not be reached.
    add("hr digest", at(day_of_week="mon", hour=f"{digest.HOUR}-17"), after_pause(partial(digest.send_digest, desk)))
