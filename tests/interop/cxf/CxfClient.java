import jakarta.xml.bind.JAXBElement;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import javax.xml.namespace.QName;
import org.apache.cxf.wsn.client.Consumer;
import org.apache.cxf.wsn.client.CreatePullPoint;
import org.apache.cxf.wsn.client.NotificationBroker;
import org.apache.cxf.wsn.client.Publisher;
import org.oasis_open.docs.wsn.b_2.NotificationMessageHolderType;
import org.oasis_open.docs.wsn.b_2.Renew;
import org.oasis_open.docs.wsn.b_2.TopicExpressionType;
import org.oasis_open.docs.wsn.bw_2.InvalidMessageContentExpressionFault;
import org.oasis_open.docs.wsrf.rw_2.ResourceUnknownFault;
import org.w3c.dom.Element;

/** Apache CXF's own client classes against the broker whose base address is the argument. */
public final class CxfClient {
    private interface Step {
        void run() throws Exception;
    }

    /** What a callback was told, in order. */
    private static final class Events {
        final BlockingQueue<String> queue = new LinkedBlockingQueue<>();

        void expectNext(String wanted) throws InterruptedException {
            expect(queue.poll(90, TimeUnit.SECONDS), wanted);
        }
    }

    private final String base;
    private final String ownBase;
    private final NotificationBroker broker;

    private CxfClient(String base) throws IOException {
        this.base = base;
        broker = new NotificationBroker(base + "/NotificationBroker");
        try (var probe = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
            ownBase = "http://127.0.0.1:" + probe.getLocalPort() + "/";
        }
    }

    public static void main(String[] args) throws IOException {
        var client = new CxfClient(args[0]);
        check("push and unsubscribe", client::pushAndUnsubscribe);
        check("XPath filter", client::filter);
        check("pause and resume", client::pause);
        check("renew", client::renew);
        check("current message", client::currentMessage);
        check("pull point", client::pullPoint);
        check("demand-based publisher", client::demand);
        System.exit(0);
    }

    private static void check(String name, Step scenario) {
        try {
            scenario.run();
            System.out.println("ok " + name);
        } catch (Exception | AssertionError failure) {
            System.out.print("not ok " + name + ": ");
            failure.printStackTrace(System.out);
        }
    }

    private static void expect(Object got, Object wanted) {
        if (!Objects.equals(got, wanted)) {
            throw new AssertionError("got " + got + ", wanted " + wanted);
        }
    }

    private static void expectFault(Class<? extends Exception> wanted, Step step) {
        Class<?> got = null;
        try {
            step.run();
        } catch (Exception fault) {
            got = fault.getClass();
        }
        expect(got, wanted);
    }

    private static JAXBElement<String> reading(String text) {
        return new JAXBElement<>(new QName("urn:example", "reading"), String.class, text);
    }

    private static String textOf(NotificationMessageHolderType message) {
        return ((Element) message.getMessage().getAny()).getTextContent();
    }

    private Consumer consumer(String name, Events received) {
        return new Consumer(message -> received.queue.add(textOf(message)), ownBase + name);
    }

    private void pushAndUnsubscribe() throws Exception {
        var received = new Events();
        var subscription = broker.subscribe(consumer("push", received), "push");
        // CXF sends the long one in chunks.
        for (String text : List.of("20 \u00b0C & <rising>", "x".repeat(100_000))) {
            broker.notify("push", reading(text));
            received.expectNext(text);
        }
        subscription.unsubscribe();
        expectFault(ResourceUnknownFault.class, subscription::unsubscribe);
    }

    private void filter() throws Exception {
        var received = new Events();
        var consumer = consumer("filter", received);
        broker.subscribe(consumer, "filter", ". > 10");
        for (String text : List.of("15", "25")) {
            broker.notify("filter", reading("5"));
            broker.notify("filter", reading(text));
            received.expectNext(text);
        }
        expectFault(InvalidMessageContentExpressionFault.class,
            () -> broker.subscribe(consumer, "filter", "]["));
    }

    private void pause() throws Exception {
        var received = new Events();
        var witnessed = new Events();
        var subscription = broker.subscribe(consumer("paused", received), "pause");
        broker.subscribe(consumer("witness", witnessed), "pause");
        subscription.pause();
        broker.notify("pause", reading("kept"));
        witnessed.expectNext("kept");
        expect(received.queue.poll(300, TimeUnit.MILLISECONDS), null);
        subscription.resume();
        received.expectNext("kept");
    }

    private void renew() throws Exception {
        var received = new Events();
        var subscription =
            broker.subscribe(consumer("renew", received), "renew", null, false, "PT1H");
        subscription.renew("PT2H");
        var request = new Renew();
        request.setTerminationTime("2099-01-01T00:00:00Z");
        expect(subscription.getSubscription().renew(request).getTerminationTime().getYear(), 2099);
        broker.notify("renew", reading("still here"));
        received.expectNext("still here");
    }

    private void currentMessage() throws Exception {
        broker.notify("current", reading("old"));
        broker.notify("current", reading("new"));
        expect(((Element) broker.getCurrentMessage("current").get(0)).getTextContent(), "new");
    }

    private void pullPoint() throws Exception {
        var pullPoint = new CreatePullPoint(base + "/CreatePullPoint").create();
        broker.subscribe(pullPoint, "pull");
        for (String text : List.of("1", "2", "3")) {
            broker.notify("pull", reading(text));
        }
        for (var wanted : List.of(List.of("1", "2"), List.of("3"), List.of())) {
            expect(pullPoint.getMessages(2).stream().map(CxfClient::textOf).toList(), wanted);
        }
        pullPoint.destroy();
        expectFault(ResourceUnknownFault.class, () -> pullPoint.getMessages(1));
    }

    private void demand() throws Exception {
        var demand = new Events();
        var publisher = new Publisher(new Publisher.Callback() {
            @Override
            public void subscribe(TopicExpressionType topic) {
                demand.queue.add("start " + topic.getContent().get(0));
            }

            @Override
            public void unsubscribe(TopicExpressionType topic) {
                demand.queue.add("stop " + topic.getContent().get(0));
            }
        }, ownBase + "publisher");
        var registration = broker.registerPublisher(publisher, "demand", true);
        expect(demand.queue.poll(300, TimeUnit.MILLISECONDS), null);

        var received = new Events();
        var consumer = consumer("demand", received);
        for (String round : List.of("first", "second")) {
            var subscription = broker.subscribe(consumer, "demand");
            demand.expectNext("start demand");
            broker.notify(publisher, "demand", reading(round));
            received.expectNext(round);
            subscription.unsubscribe();
            demand.expectNext("stop demand");
        }
        registration.destroy();
    }
}
