"""pyvo, the astronomers' UWS client, against the jobs of a wsnd of its own."""

import json
import os
import pathlib
import tempfile

import requests
from pyvo.dal import AsyncTAPJob, DALServiceError

from harness import check, expect, server


def create(session, admin, **parameters):
    reply = session.post(f"{admin}/uws/jobs", data=parameters)
    reply.raise_for_status()
    return AsyncTAPJob(reply.url, session=session)


def runs_waits_and_deletes(session, admin):
    session.post(f"{admin}/api/messages?topic=news", data="<hello/>").raise_for_status()
    job = create(session, admin, job="export", what="messages")
    url = job.url
    expect(job.phase, "PENDING")
    job.run().wait()
    expect(job.phase, "COMPLETED")
    expect(json.loads(session.get(job.result_uris[0]).text)["payload"], "<hello/>")
    job.delete()
    expect(session.get(url).status_code, 404)


def sets_limits_and_aborts(session, admin):
    job = create(session, admin, job="backup")
    job.execution_duration = 120
    expect(session.get(f"{job.url}/executionduration").text, "120")
    job.abort()
    expect(job.phase, "ABORTED")
    try:
        job.run()
    except DALServiceError as refusal:
        expect(refusal.code, 403)
    else:
        raise AssertionError("an aborted job ran")


def sees_a_failure(session, admin):
    job = create(session, admin, job="purge").run().wait()
    expect(job.phase, "ERROR")


def main():
    with tempfile.TemporaryDirectory() as folder:
        data = pathlib.Path(folder, "data")
        with server([os.path.join(os.environ["WSN_BUILD"], "wsnd"), "--conf", folder,
                     "--data", data, "--listen", "off", "--set", "kernel.listen=off",
                     "--set", "admin.listen=127.0.0.1:0"]):
            session = requests.Session()
            session.trust_env = False
            token = (data / "admin.token").read_text().strip()
            session.headers["Authorization"] = f"Bearer {token}"
            admin = (data / "admin.url").read_text().strip()
            for scenario in runs_waits_and_deletes, sets_limits_and_aborts, sees_a_failure:
                check(scenario.__name__.replace("_", " "), scenario, session, admin)


main()
