<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"
            xmlns:wsnt="http://docs.oasis-open.org/wsn/b-2" xmlns:plant="urn:example:plant">
  <s:Body>
    <wsnt:Notify>
      <wsnt:NotificationMessage>
        <wsnt:Topic Dialect="http://docs.oasis-open.org/wsn/t-1/TopicExpression/Concrete">plant:boiler/temperature</wsnt:Topic>
        <wsnt:Message>
          <plant:reading value="93" unit="C"/>
        </wsnt:Message>
      </wsnt:NotificationMessage>
    </wsnt:Notify>
  </s:Body>
</s:Envelope>
