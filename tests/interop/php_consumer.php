<?php
// A SoapServer for `php -S`: it prints the payload of each notification as a line on stdout.

final class Consumer
{
    public function Notify(object $request): void
    {
        $payload = simplexml_load_string($request->NotificationMessage->Message->any);
        file_put_contents('php://stdout', "$payload\n");
    }
}

$server = new SoapServer(getenv('WSDL'), ['cache_wsdl' => WSDL_CACHE_NONE]);
$server->setObject(new Consumer());
$server->handle();
