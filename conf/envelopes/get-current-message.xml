<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"
            xmlns:wsnt="http://docs.oasis-open.org/wsn/b-2" xmlns:plant="urn:example:plant">
  <s:Body>
    <wsnt:GetCurrentMessage>
      <wsnt:Topic Dialect="http://docs.oasis-open.org/wsn/t-1/TopicExpression/Concrete">plant:boiler/temperature</wsnt:Topic>
    </wsnt:GetCurrentMessage>
  </s:Body>
</s:Envelope>
