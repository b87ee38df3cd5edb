<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"
            xmlns:wsa="http://www.w3.org/2005/08/addressing"
            xmlns:wsnt="http://docs.oasis-open.org/wsn/b-2">
  <s:Body>
    <wsnt:Subscribe>
      <wsnt:ConsumerReference>
        <wsa:Address>http://127.0.0.1:9000/consumer</wsa:Address>
      </wsnt:ConsumerReference>
      <wsnt:Filter>
        <wsnt:TopicExpression xmlns:plant="urn:example:plant"
            Dialect="http://docs.oasis-open.org/wsn/t-1/TopicExpression/Full">plant:boiler//.</wsnt:TopicExpression>
      </wsnt:Filter>
      <wsnt:InitialTerminationTime>PT1H</wsnt:InitialTerminationTime>
    </wsnt:Subscribe>
  </s:Body>
</s:Envelope>
