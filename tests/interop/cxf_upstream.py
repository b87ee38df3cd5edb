"""wsnd as a subscriber of the real CXF broker, through consumer.cfg."""

import requests

from harness import (JAVA, NAMESPACES, WSNT, Consumer, Wsnd, check, expect, free_port,
                     payload_text, server, wait_until)


def publish(producer, topic, text):
    requests.post(producer, headers={"Content-Type": "text/xml; charset=utf-8"}, data=f"""
        <s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" xmlns:n="{WSNT}"><s:Body>
          <n:Notify><n:NotificationMessage>
            <n:Topic>{topic}</n:Topic>
            <n:Message><reading xmlns="urn:example">{text}</reading></n:Message>
          </n:NotificationMessage></n:Notify>
        </s:Body></s:Envelope>""".encode()).raise_for_status()


def deliver(producer, topic, text, consumer):
    """Publishes until the text arrives: CXF drops what comes before wsnd has subscribed."""
    arrived = []

    def attempt():
        publish(producer, topic, text)
        while not consumer.messages.empty():
            arrived.append(consumer.next())
        return text in map(payload_text, arrived)

    wait_until(attempt, f"{text!r} arrives")
    return next(message for message in arrived if payload_text(message) == text)


def subscribing_broker(producer, topic, more=""):
    wsnd = Wsnd()
    (wsnd.conf / "consumer.cfg").write_text(
        f"cxf.producerReference = {producer}\ncxf.topicName = {topic}\n{more}\n")
    return wsnd


def subscription_address(message):
    return message.findtext("wsnt:SubscriptionReference/wsa:Address", namespaces=NAMESPACES)


def exists(subscription):
    return requests.get(f"{subscription}?wsdl").ok


def relay(producer, topic):
    consumer = Consumer()
    wsnd = subscribing_broker(producer, topic)
    (wsnd.conf / "subscribers.cfg").write_text(
        f"local.consumerReference = {consumer.url}\nlocal.topicName = {topic}\n")
    with wsnd.running() as url:
        message = deliver(producer, topic, "20 °C", consumer)
        assert subscription_address(message).startswith(url)
        expect(message.findtext("wsnt:Topic", namespaces=NAMESPACES), topic)


def on_behalf_until_the_entry_is_removed(producer, topic):
    consumer = Consumer()
    wsnd = subscribing_broker(producer, topic, f"cxf.consumerReference = {consumer.url}")
    with wsnd.running():
        subscription = subscription_address(deliver(producer, topic, "first", consumer))
    with wsnd.running():
        expect(subscription_address(deliver(producer, topic, "second", consumer)), subscription)
    assert exists(subscription)
    (wsnd.conf / "consumer.cfg").write_text("")
    with wsnd.running():
        wait_until(lambda: not exists(subscription), "wsnd unsubscribes")


def forward(producer, topic):
    """The other way round: CXF's broker is a consumer of wsnd."""
    consumer = Consumer()
    wsnd = subscribing_broker(producer, topic, f"cxf.consumerReference = {consumer.url}")
    (wsnd.conf / "subscribers.cfg").write_text(
        f"forward.consumerReference = {producer}\nforward.topicName = {topic}\n")
    with wsnd.running() as url:
        deliver(f"{url}/NotificationBroker", topic, "through both", consumer)


port = free_port()
with server(JAVA + ["CxfBroker", str(port)]):
    for scenario in relay, on_behalf_until_the_entry_is_removed, forward:
        check(scenario.__name__, scenario, f"http://127.0.0.1:{port}/wsn/NotificationBroker",
              scenario.__name__)
