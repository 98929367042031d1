"""Credentials that Feishu refuses stop the start. An outage does not."""

from bot.channels.patience import starting
from bot.feishu.api import FeishuApi, RefusalError
from bot.settings.fields import Settings, reveal, variable, wrong
from bot.setup_error import SetupError

WRONG_CREDENTIALS = {10003, 10005, 10014, 10015, 20002}


def credentials_in(settings: Settings) -> tuple[str, str] | None:
    app_id, secret = (settings.feishu_app_id or "").strip(), reveal(settings.feishu_app_secret)
    if app_id and secret:
        return app_id, secret
    if app_id or secret:
        raise SetupError(wrong("feishu_app_secret" if app_id else "feishu_app_id", "Feishu is half set up without it"))
    return None


async def try_credentials(api: FeishuApi) -> None:
    async with starting("Feishu"):
        try:
            await api.token()
        except RefusalError as error:
            if error.code not in WRONG_CREDENTIALS:
                raise
            if "secret" in str(error):
                raise SetupError(wrong("feishu_app_secret", f"Feishu refuses it ({error})")) from None
            for_lark = f"A Lark app also needs {variable('feishu_api_url')}=https://open.larksuite.com."
            refusal = wrong("feishu_app_id", f"Feishu refuses it or its secret ({error})")
            raise SetupError(f"{refusal} {for_lark}") from None
