"""zeep, knowing nothing but what ?wsdl says."""

import datetime
import sys

import zeep
from lxml import etree
from zeep.wsa import WsAddressingPlugin

from harness import WSNT, Consumer, check, expect, payload_text

SIMPLE = "http://docs.oasis-open.org/wsn/t-1/TopicExpression/Simple"
XPATH = "http://www.w3.org/TR/1999/REC-xpath-19991116"


class OneDocument(zeep.Transport):
    """Fails the test, rather than fetch anything that the WSDL imports."""

    def load(self, url):
        expect(url, f"{sys.argv[1]}/NotificationBroker?wsdl")
        return super().load(url)


class Broker:
    def __init__(self, port, plugins):
        self.client = zeep.Client(f"{sys.argv[1]}/NotificationBroker?wsdl", port_name=port,
                                  plugins=plugins, transport=OneDocument())
        self.service = self.client.service
        self.binding = f"{{urn:wsnd:1}}{port}"

    def at(self, reference):
        return self.client.create_service(self.binding, reference.Address)

    def expression(self, name, text, dialect):
        element = self.client.get_element(f"{{{WSNT}}}{name}")
        return zeep.xsd.AnyObject(element, element(text, Dialect=dialect))

    def subscribe(self, address, topic, xpath=None, **more):
        filters = [self.expression("TopicExpression", topic, SIMPLE)]
        if xpath:
            filters.append(self.expression("MessageContent", xpath, XPATH))
        return self.service.Subscribe(ConsumerReference={"Address": address},
                                      Filter={"_value_1": filters}, **more)

    def publish(self, topic, *texts):
        for text in texts:
            payload = etree.Element("{urn:example}reading")
            payload.text = text
            self.service.Notify(NotificationMessage=[
                {"Topic": simple(topic), "Message": {"_value_1": payload}}])


def simple(topic):
    return {"_value_1": topic, "Dialect": SIMPLE}


def fault_name(call):
    try:
        call()
    except zeep.exceptions.Fault as fault:
        return etree.QName(fault.detail[0]).localname
    return None


def push_and_unsubscribe(broker, topic):
    consumer = Consumer()
    subscription = broker.at(broker.subscribe(consumer.url, topic).SubscriptionReference)
    broker.publish(topic, "20 °C & <rising>")
    expect(payload_text(consumer.next()), "20 °C & <rising>")
    subscription.Unsubscribe()
    expect(fault_name(subscription.Unsubscribe), "ResourceUnknownFault")


def content_filter(broker, topic):
    consumer = Consumer()
    broker.subscribe(consumer.url, topic, ". > 10")
    broker.publish(topic, "5", "15")
    expect(payload_text(consumer.next()), "15")


def renew(broker, topic):
    reply = broker.subscribe(Consumer().url, topic, InitialTerminationTime="PT1H")
    expect(round((reply.TerminationTime - reply.CurrentTime) / datetime.timedelta(minutes=1)), 60)
    end = datetime.datetime(2099, 1, 1, tzinfo=datetime.timezone.utc)
    renewed = broker.at(reply.SubscriptionReference).Renew(TerminationTime=end.isoformat())
    expect(renewed.TerminationTime, end)


def current_message(broker, topic):
    broker.publish(topic, "old", "new")
    expect([element.text for element in broker.service.GetCurrentMessage(simple(topic))], ["new"])


def pull_point(broker, topic):
    reference = broker.service.CreatePullPoint().PullPoint
    broker.subscribe(reference.Address, topic)
    broker.publish(topic, "1", "2", "3")
    messages = broker.at(reference).GetMessages(MaximumNumber=2).NotificationMessage
    expect([message.Message._value_1.text for message in messages], ["1", "2"])
    broker.at(reference).DestroyPullPoint()


VARIANTS = {
    "SOAP 1.1": ("NotificationBrokerSoap11", []),
    "SOAP 1.2": ("NotificationBrokerSoap12", []),
    "SOAP 1.2 with the addressing plugin": ("NotificationBrokerSoap12", [WsAddressingPlugin()]),
}

for number, (variant, arguments) in enumerate(VARIANTS.items()):
    broker = Broker(*arguments)
    for scenario in push_and_unsubscribe, content_filter, renew, current_message, pull_point:
        check(f"{scenario.__name__}, {variant}", scenario, broker, f"{scenario.__name__}{number}")
