<!-- Send this to the address in the SubscribeResponse. -->
<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"
            xmlns:wsnt="http://docs.oasis-open.org/wsn/b-2">
  <s:Body>
    <wsnt:Unsubscribe/>
  </s:Body>
</s:Envelope>
