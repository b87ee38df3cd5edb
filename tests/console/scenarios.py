"""What an operator does in the console. Each scenario checks the broker's side too."""

from xml.sax.saxutils import escape

from selenium.webdriver.common.keys import Keys

from broker import FULL, Broker, entry, wait_until

ALL = []
MANY = 100_000


def scenario(function):
    ALL.append(function)
    return function


@scenario
def the_token_leaves_the_address_and_survives_a_reload(broker, browser):
    broker.start()
    browser.driver.get(f"{broker.admin}/#token={broker.token}")
    browser.sees("Oldest waiting")
    history = browser.driver.execute_cdp_cmd("Page.getNavigationHistory", {})["entries"]
    assert [each["url"] for each in history if broker.admin in each["url"]] == [broker.admin + "/"]
    assert browser.script("return localStorage.length + document.cookie.length") == 0
    browser.driver.refresh()
    browser.sees("Oldest waiting")
    loaded = browser.script("return performance.getEntriesByType('resource').map(r => r.name)")
    assert loaded and all(url.startswith(broker.admin) and broker.token not in url
                          for url in loaded)


@scenario
def signing_in_and_out(broker, browser):
    broker.start()
    browser.driver.get(f"{broker.admin}/#/topics")
    for wrong in ("not the token", "\u201cquoted\u201d"):
        browser.type("token", wrong + Keys.ENTER)
        wait_until(lambda: browser.script("return !sessionStorage.length"), "the token is dropped")
        browser.sees("did not accept")
    browser.type("token", f" {broker.token} {Keys.ENTER}")
    browser.sees("temperature")
    browser.click("Sign out")
    browser.sees("Sign in to wsnd")
    assert browser.script("return sessionStorage.length") == 0
    assert "temperature" not in browser.text()


@scenario
def the_overview_charts_traffic_and_points_at_trouble(broker, browser):
    broker.start(entry("audit", broker.up, "news"), entry("pager", broker.down, "news"))
    browser.open(broker)
    browser.sees("published 0", "figcaption")
    for _ in range(3):
        broker.publish("news", "<n/>")
    browser.sees("waiting 3", "figcaption")
    heights = browser.script("return [...document.querySelectorAll('polyline')]"
                             ".map(line => line.getBBox().height > 0)")
    assert heights[1] and heights[3:] == [False, True], heights
    browser.sees("pager", "tbody")
    assert "audit" not in browser.text("tbody") and "Cluster" not in browser.text()


@scenario
def a_cluster_shows_its_nodes(broker, browser):
    store = f"store={broker.start_postgresql()}"
    broker.start(settings=[store, "node.name=north"])
    with Broker() as other:
        other.start(settings=[store, "node.name=south"])
        browser.open(broker)
        browser.sees("north (this one)", "tbody")
        browser.sees("south", "tbody")
        other.api("cluster/suspend", "")
        browser.sees("suspended", "tbody")
        assert "Free disk" not in browser.text()


@scenario
def a_broker_that_has_stopped_is_said_to_be_so(broker, browser):
    broker.start()
    browser.open(broker)
    browser.sees("Oldest waiting")
    broker.stop()
    browser.sees("does not answer", "#outage")


@scenario
def reloading_reports_faults_and_changes(broker, browser):
    broker.start()
    browser.open(broker)
    (broker.conf / "subscribers.cfg").write_text("audit.consumerRefrence = x\n")
    browser.click("Reload configuration")
    browser.sees("consumerRefrence", ".outcome.bad")
    (broker.conf / "subscribers.cfg").write_text(entry("audit", broker.up, "news"))
    browser.click("Reload configuration")
    browser.sees("reloaded", ".outcome.good")
    assert broker.api("resources/audit")["state"] == "active"


@scenario
def topics_form_a_tree_in_each_realm(broker, browser):
    broker.start()
    broker.publish("{http://example.org/a/b}deep/er", "<found/>")
    browser.open(broker, "topics")
    browser.sees("temperature", ".tree ul ul")
    browser.sees("http://example.org/a/b", ".tree > li > details > summary")
    browser.click("er")
    browser.sees("<found", "tbody")
    browser.click("Topics")
    browser.click("kernel")
    wait_until(lambda: browser.count(".tree") and "boiler" not in browser.text(),
               "the kernel's topics are shown")


@scenario
def a_dead_consumer_is_found_skipped_moved_and_deleted(broker, browser):
    broker.start(entry("audit", broker.up, "other"))
    id = broker.subscribe(broker.down, "news")
    for word in ("first", "second"):
        broker.publish("news", f"<{word}/>")
    browser.open(broker, "subscriptions")
    browser.sees_rows(2)
    browser.click("Failing")
    browser.sees_rows(1)
    browser.click(id[:8])
    browser.click("Retry now")
    browser.sees("Trying now")
    browser.click("Skip the first…")
    browser.click("Skip")
    browser.sees("1 letter")
    for address, outcome in (("nonsense", ".outcome.bad"), (broker.up, ".outcome.good")):
        browser.click("Move…")
        browser.type("address", address + Keys.ENTER)
        wait_until(lambda: browser.count(outcome), f"there is an {outcome}")
    broker.await_delivery("<second")
    broker.await_delivery("<first", times=0)
    browser.click("Delete…")
    browser.click("Delete")
    browser.sees("Deleted.")
    assert [each["name"] for each in broker.api("subscriptions")["items"]] == ["audit"]


@scenario
def pausing_and_replaying_by_keyboard(broker, browser):
    broker.start(entry("audit", broker.up, "news"))
    browser.open(broker, "resource?id=audit")
    browser.sees("Pause")
    browser.press(Keys.TAB, Keys.ENTER)
    browser.sees("Paused since")
    broker.publish("news", "<held/>")
    browser.sees("1 message")
    assert browser.script("return document.activeElement.textContent") == "Resume"
    browser.press(Keys.ENTER)
    broker.await_delivery("<held")
    wait_until(lambda: "Backlog" not in browser.text("dl"), "the backlog has gone")
    browser.press(Keys.TAB, Keys.ENTER)
    browser.sees("sent to it again", "dialog")
    browser.press("15m", Keys.ENTER)
    browser.sees("1 queued")
    broker.await_delivery("<held", times=2)


@scenario
def dead_letters_are_shown_redelivered_and_purged(broker, browser):
    broker.start(entry("audit", broker.up, "news"), entry("pager", broker.down, "news"),
                 entry("panel", broker.down, "other"))
    for number in range(3):
        broker.bury("pager", "news", f"<letter{number}/>")
    broker.bury("panel", "other", "<kept/>")
    browser.open(broker, "dead")
    browser.sees_rows(4)
    browser.click(f"#{broker.api('dead')['items'][0]['id']}")
    browser.sees("<letter0", "pre")
    browser.click("Redeliver…")
    browser.type("to", "audit" + Keys.ENTER)
    browser.sees("1 queued")
    broker.await_delivery("<letter0", times=2)

    browser.click("Dead letters")
    browser.click("Purge all…")
    browser.sees("in the realm business", "dialog")
    browser.press(Keys.ESCAPE)
    browser.sees_rows(3)
    browser.type("resource", "pager")
    browser.sees_rows(2)
    browser.click("Purge all…")
    browser.sees("for pager", "dialog")
    broker.bury("pager", "news", "<unseen/>")
    browser.click("Purge")
    browser.sees("2 purged")
    left = [each["message"]["excerpt"] for each in broker.api("dead")["items"]]
    assert left == ["<kept/>", "<unseen/>"], left


@scenario
def a_test_message_is_published_and_traced(broker, browser):
    broker.start(entry("audit", broker.up, "news"), entry("pager", broker.down, "news"))
    browser.open(broker, "publish?topic=news")
    browser.type("payload", "<unclosed>")
    browser.click("Publish")
    browser.sees("malformed XML", ".outcome.bad")
    browser.type("payload", '\n<?xml version="1.0" encoding="ISO-8859-1"?>\n<t>é</t>')
    browser.click("Publish")
    browser.click("Trace it")
    broker.await_delivery("<t>é</t>")
    browser.sees("delivered", "tbody tr:last-child")
    browser.sees("waiting", "tbody tr:first-child")


@scenario
def the_tail_follows_and_filters(broker, browser):
    broker.start(entry("audit", broker.up, "news"))
    browser.open(broker, "messages")
    browser.sees("no such messages")
    broker.publish("news", "<wanted/>")
    stray = broker.publish("nwes", "<stray/>")
    browser.sees("<stray", "tbody tr:first-child")
    browser.sees_rows(2)
    browser.click("Unmatched")
    browser.sees_rows(1)
    browser.type("id", stray + Keys.ENTER)
    browser.sees("No subscription wanted")
    browser.driver.back()
    browser.sees("<stray", "tbody")
    browser.sees_rows(1)


@scenario
def pull_points_and_publishers_are_listed(broker, browser):
    broker.start()
    broker.soap("<n:CreatePullPoint/>")
    broker.soap(f"<br:RegisterPublisher><br:PublisherReference><a:Address>{broker.up}</a:Address>"
                f"</br:PublisherReference><br:Topic {FULL}>news</br:Topic></br:RegisterPublisher>")
    browser.open(broker)
    for page, caption in (("pullpoints", "Pull points"), ("publishers", "Publishers")):
        browser.click(caption)
        item, = broker.api(page)["items"]
        browser.click(item["id"][:8])
        browser.sees(f"{item['kind']} in the realm business")
    browser.sees(broker.up)


@scenario
def markup_stays_text(broker, browser):
    markup = "<b/class='planted'>bold</b>"
    payload = f'<b class="planted"><![CDATA[</pre></code>{markup}]]></b>'
    # A namespace must be a URI, so entities are the only markup that a topic can hold.
    namespace = "urn:&lt;b&gt;'"
    topic = f"{{{namespace}}}news"
    broker.start()
    id = broker.subscribe(
        f"{broker.down}?{markup}", topic,
        '<n:MessageContent Dialect="http://www.w3.org/TR/1999/REC-xpath-19991116">'
        f'. != "{escape(markup)}"</n:MessageContent>')
    broker.bury(id, topic, payload)
    message = broker.publish(topic, payload)
    letter = broker.api("dead")["items"][0]["id"]
    address, excerpt = f"{broker.down}?{markup}", '<b class="planted">'
    browser.open(broker, "topics")
    for page, texts in {
        "overview": [address],
        "topics": [namespace],
        f"messages?topic={{urn:{markup}}}news": [markup],
        "subscriptions": [address, markup],
        f"resource?id={id}": [address, namespace, f'. != "{markup}"'],
        "resource?id=<b class='planted'>": ["<b class='planted'>"],
        "dead": [address, topic],
        f"letter?id={letter}": [address, topic, excerpt],
        "messages": [topic, excerpt],
        f"trace?id={message}": [address, topic, excerpt],
    }.items():
        browser.go(page)
        for text in texts:
            browser.sees(text, "main")
        assert browser.count(".planted, main b, a:not([href^='#/'])") == 0, page


@scenario
def many_subscriptions_are_paged_and_searched(broker, browser):
    broker.start(*(entry(f"s{n:06}", f"{broker.down}{n:06}", f"t{n % 100}") for n in range(MANY)))
    browser.open(broker)
    browser.sees(f"{MANY:,}", ".tiles")
    browser.click("Subscriptions")
    browser.sees_rows(50)
    first = browser.text("tbody")
    browser.click("Next")
    browser.sees("Page 2")
    assert not set(browser.text("tbody a").split()) & set(first.split())
    browser.click("Previous")
    browser.sees("Page 1")
    assert browser.text("tbody") == first
    browser.type("search", "/09999")
    browser.sees_rows(10)
    browser.sees("s099999")
