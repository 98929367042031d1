"""What can be checked of deploy/ without a Docker engine."""

import json
import re
import subprocess
from pathlib import Path

import yaml

from bot.monitoring.doctor import SLACK_SCOPES
from bot.monitoring.faults import KINDS
from bot.settings.fields import Settings, variable
from tests.servers import require

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def promtool(*arguments):
    done = subprocess.run([require("promtool"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_rules_fire_on_their_faults_and_not_otherwise():
    promtool("check", "config", DEPLOY / "prometheus/prometheus.yml")
    promtool("test", "rules", Path(__file__).with_name("rules_test.yml"))


def test_the_dashboards_queries_are_valid(tmp_path):
    panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
    queries = [target["expr"].replace("$__rate_interval", "5m") for panel in panels for target in panel["targets"]]
    rules = [{"record": f"query_{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "queries.yml").write_text(yaml.safe_dump({"groups": [{"name": "dashboard", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "queries.yml")


def test_the_runbook_has_an_entry_for_each_alert():
    entries = {
        name.lower() for name in re.findall(r"^### (\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    }
    rules = yaml.safe_load((DEPLOY / "prometheus/rules.yml").read_text())["groups"][0]["rules"]
    assert entries == {*KINDS, "trial", *(rule["alert"].lower() for rule in rules)}
    assert all(rule["annotations"]["runbook"] == f"docs/runbook.md#{rule['alert'].lower()}" for rule in rules)


def test_the_doctor_asks_for_the_manifests_scopes():
    manifest = yaml.safe_load((DEPLOY / "slack-manifest.yaml").read_text())
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == SLACK_SCOPES


def test_containers_are_given_only_settings_that_exist():
    files = (ROOT / "Procfile", DEPLOY / "Dockerfile", *DEPLOY.glob("compose*.yaml"))
    named = {name for file in files for name in re.findall(r"FOOTNOTE_\w+", file.read_text())}
    assert named and named <= set(map(variable, Settings.model_fields))


def test_the_image_is_built_from_files_that_the_build_is_sent():
    lines = re.findall(r"^COPY (?!--from)(.+) \S+$", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    copied = {name for line in lines for name in line.split()}
    assert copied == set(re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    assert all((ROOT / name).exists() for name in copied)
