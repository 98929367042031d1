import boto3
import pytest
from moto.server import ThreadedMotoServer

from index.sources.config import SourceConfig
from tests.index.ingestion.drive import MANAGER, MANAGERS_ONLY, PAY


@pytest.fixture
def bucket(drive, monkeypatch):
    for name, value in {"ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test", "EC2_METADATA_DISABLED": "true"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    client = {"endpoint_url": f"http://127.0.0.1:{server.get_host_and_port()[1]}", "region_name": "us-east-1"}
    drive.sources = [SourceConfig(id="s3", url="s3://company/handbook", options={"client_kwargs": client})]
    yield boto3.resource("s3", **client).create_bucket(Bucket="company")
    server.stop()


async def test_a_bucket_is_followed_and_its_loss_deletes_nothing(drive, bucket):
    objects = {
        "leave.md": "15 days.",
        "old.md": "Old.",
        "hr/": "",
        "hr/_footnote.toml": MANAGERS_ONLY,
        "hr/薪 1.md": PAY,
    }
    for key, text in objects.items():
        bucket.put_object(Key=f"handbook/{key}", Body=text.encode())
    bucket.put_object(Key="handbook-drafts/plan.md", Body=b"Not decided.")
    await drive.scan()
    assert (set(drive.texts()), drive.problems()) == ({"leave.md", "old.md"}, {})
    assert "hr/薪 1.md" in drive.texts(MANAGER)

    drive.read.clear()
    bucket.put_object(Key="handbook/leave.md", Body=b"20 days.")
    bucket.Object("handbook/old.md").delete()
    await drive.scan()
    assert (drive.texts(), drive.read) == ({"leave.md": "20 days."}, ["leave.md"])

    bucket.objects.all().delete()
    bucket.delete()
    await drive.scan()
    assert (set(drive.texts()), len(drive.texts(MANAGER))) == ({"leave.md"}, 2)
    assert "Nothing was deleted" in drive.source_problems()


async def test_an_unknown_protocol_is_reported(drive):
    drive.sources = [SourceConfig(id="x", url="nosuch://company")]
    await drive.scan()
    assert "nosuch" in drive.source_problems()
