<?php
// PHP's SoapClient, and its SoapServer as the consumer, knowing nothing but what ?wsdl says.

const WSNT = 'http://docs.oasis-open.org/wsn/b-2';
const SIMPLE = 'http://docs.oasis-open.org/wsn/t-1/TopicExpression/Simple';
const PATIENCE_SECONDS = 90;

function expect(mixed $got, mixed $wanted): void
{
    if ($got !== $wanted) {
        throw new Exception('got ' . json_encode($got) . ', wanted ' . json_encode($wanted));
    }
}

final class Broker
{
    public function __construct(public string $wsdl, private int $version)
    {
    }

    public function at(?object $reference = null): SoapClient
    {
        $options = ['soap_version' => $this->version, 'cache_wsdl' => WSDL_CACHE_NONE,
                    'features' => SOAP_SINGLE_ELEMENT_ARRAYS | SOAP_WAIT_ONE_WAY_CALLS];
        $location = $reference ? ['location' => $reference->Address] : [];
        return new SoapClient($this->wsdl, $options + $location);
    }

    public function subscribe(string $address, string $topic): object
    {
        $filter = '<TopicExpression xmlns="' . WSNT . '" Dialect="' . SIMPLE . '">'
            . "$topic</TopicExpression>";
        return $this->at()->Subscribe(['ConsumerReference' => ['Address' => $address],
                                       'Filter' => ['any' => $filter]])->SubscriptionReference;
    }

    public function publish(string $topic, string $text): void
    {
        $payload = '<reading xmlns="urn:example">' . htmlspecialchars($text) . '</reading>';
        $this->at()->Notify(['NotificationMessage' => [
            ['Topic' => ['_' => $topic, 'Dialect' => SIMPLE], 'Message' => ['any' => $payload]]]]);
    }
}

final class ConsumerProcess
{
    public string $url;
    private $process;
    private $pipes = [];

    public function __construct(string $wsdl)
    {
        $this->process = proc_open(
            [PHP_BINARY, '-q', '-S', '127.0.0.1:0', __DIR__ . '/php_consumer.php'],
            [1 => ['socket'], 2 => ['pipe', 'w']],
            $this->pipes,
            env_vars: ['WSDL' => $wsdl]
        );
        stream_set_timeout($this->pipes[1], PATIENCE_SECONDS);
        preg_match('~http://[0-9.:]+~', fgets($this->pipes[2]), $started);
        $this->url = "$started[0]/";
    }

    public function __destruct()
    {
        proc_terminate($this->process);
    }

    public function next(): string
    {
        return rtrim(fgets($this->pipes[1]), "\n");
    }
}

function push_and_unsubscribe(Broker $broker, string $topic): void
{
    $consumer = new ConsumerProcess($broker->wsdl);
    $subscription = $broker->at($broker->subscribe($consumer->url, $topic));
    foreach (['20 °C & <rising>', 'second'] as $text) {
        $broker->publish($topic, $text);
        expect($consumer->next(), $text);
    }
    $subscription->Unsubscribe([]);
    try {
        $subscription->Unsubscribe([]);
        throw new Exception('the subscription still exists');
    } catch (SoapFault $fault) {
        expect(array_keys((array) $fault->detail), ['ResourceUnknownFault']);
    }
}

function renew(Broker $broker, string $topic): void
{
    $pullPoint = $broker->at()->CreatePullPoint([])->PullPoint;
    $subscription = $broker->at($broker->subscribe($pullPoint->Address, $topic));
    $end = '2099-01-01T00:00:00Z';
    expect($subscription->Renew(['TerminationTime' => $end])->TerminationTime, $end);
}

function current_message(Broker $broker, string $topic): void
{
    $broker->publish($topic, 'old');
    $broker->publish($topic, 'new');
    $reply = $broker->at()->GetCurrentMessage(['Topic' => ['_' => $topic, 'Dialect' => SIMPLE]]);
    expect((string) simplexml_load_string($reply->any), 'new');
}

function pull_point(Broker $broker, string $topic): void
{
    $pullPoint = $broker->at()->CreatePullPoint([])->PullPoint;
    $broker->subscribe($pullPoint->Address, $topic);
    foreach (['1', '2', '3'] as $text) {
        $broker->publish($topic, $text);
    }
    $messages = $broker->at($pullPoint)->GetMessages(['MaximumNumber' => 2])->NotificationMessage;
    $texts = array_map(fn ($held) => (string) simplexml_load_string($held->Message->any), $messages);
    expect($texts, ['1', '2']);
    $broker->at($pullPoint)->DestroyPullPoint([]);
}

foreach (['1.1' => SOAP_1_1, '1.2' => SOAP_1_2] as $name => $version) {
    $broker = new Broker("$argv[1]/NotificationBroker?wsdl", $version);
    foreach (['push_and_unsubscribe', 'renew', 'current_message', 'pull_point'] as $scenario) {
        try {
            $scenario($broker, "$scenario$version");
            echo "ok $scenario, SOAP $name\n";
        } catch (Throwable $failure) {
            echo "not ok $scenario, SOAP $name: $failure\n";
        }
    }
}
