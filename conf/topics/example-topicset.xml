<?xml version="1.0" encoding="UTF-8"?>
<!-- These are all the topics of urn:example:plant, so a misspelt one is refused.
     Topics in other namespaces, or in none, need no declaration. -->
<wstop:TopicSet xmlns:wstop="http://docs.oasis-open.org/wsn/t-1" xmlns:plant="urn:example:plant">
  <plant:boiler wstop:topic="true">
    <temperature wstop:topic="true"/>
    <alarm wstop:topic="true"/>
  </plant:boiler>
  <plant:gate wstop:topic="true"/>
</wstop:TopicSet>
