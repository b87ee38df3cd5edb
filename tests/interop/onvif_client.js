// The npm package `onvif`, which takes the broker for a camera.
'use strict';

const assert = require('assert');
const { once } = require('events');
const http = require('http');
const { promisify } = require('util');
const { Cam } = require('onvif');

const PATIENCE_MS = 90000;
const broker = new URL(process.argv[2]);

async function publishMotion(isMoving) {
  const reply = await fetch(`${broker}/topics/tns1:VideoSource/MotionAlarm`, {
    method: 'POST',
    body: `<tt:Message xmlns:tt="http://www.onvif.org/ver10/schema"
        UtcTime="${new Date().toISOString()}" PropertyOperation="Changed">
      <tt:Source><tt:SimpleItem Name="Source" Value="yard"/></tt:Source>
      <tt:Data><tt:SimpleItem Name="State" Value="${isMoving}"/></tt:Data>
    </tt:Message>`,
  });
  assert.strictEqual(reply.status, 202);
}

function expectMotion(event, operation, isMoving) {
  assert.strictEqual(event.topic._, 'tns1:VideoSource/MotionAlarm');
  assert.strictEqual(event.message.message.$.PropertyOperation, operation);
  assert.strictEqual(event.message.message.data.simpleItem.$.Value, isMoving);
}

const next = (emitter, name) => once(emitter, name, { signal: AbortSignal.timeout(PATIENCE_MS) });
const ask = (cam, name, ...options) => promisify(cam[name]).apply(cam, options);

const scenarios = {
  async 'describes the device and its topics'(cam) {
    assert.strictEqual((await ask(cam, 'getDeviceInformation')).model, 'wsnd');
    assert.strictEqual((await ask(cam, 'getCapabilities')).events.WSPullPointSupport, true);
    assert.ok((await ask(cam, 'getEventServiceCapabilities')).MaxPullPoints > 0);
    const { topicSet } = await ask(cam, 'getEventProperties');
    assert.strictEqual(topicSet.videoSource.motionAlarm.messageDescription.$.IsProperty, true);
  },

  async 'pulls the state, then each change, and unsubscribes'(cam) {
    const errors = [];
    cam.on('eventsError', (error) => errors.push(error));
    const first = next(cam, 'event');
    cam.on('event', () => {});
    expectMotion((await first)[0], 'Initialized', false);
    for (const isMoving of [true, false]) {
      const [[event]] = await Promise.all([next(cam, 'event'), publishMotion(isMoving)]);
      expectMotion(event, 'Changed', isMoving);
    }
    assert.deepStrictEqual(errors, []);
    await ask(cam, 'unsubscribe');
  },

  async 'is sent the state, and renews'(cam) {
    const consumer = http.createServer().listen(0, '127.0.0.1');
    await next(consumer, 'listening');
    const delivery = next(consumer, 'request');
    await ask(cam, 'subscribe', { url: `http://127.0.0.1:${consumer.address().port}/` });
    const [request, response] = await delivery;
    const body = Buffer.concat(await request.toArray()).toString();
    response.end();
    expectMotion(await ask(cam, 'parseEventXML', body), 'Initialized', false);
    const lease = await ask(cam, 'renew', {});
    assert.strictEqual(lease.terminationTime - lease.currentTime, 120000);
    await ask(cam, 'unsubscribe');
  },
};

async function main() {
  await publishMotion(false);
  for (const [name, scenario] of Object.entries(scenarios)) {
    try {
      const cam = new Cam({
        hostname: broker.hostname, port: broker.port, username: 'viewer', password: 'unchecked',
        timeout: PATIENCE_MS, autoconnect: false,
      });
      await ask(cam, 'connect');
      await scenario(cam);
      console.log('ok', name);
    } catch (error) {
      console.log('not ok', name, error);
    }
  }
  process.exit();
}

main();
