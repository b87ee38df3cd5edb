<?xml version="1.0" encoding="UTF-8"?>
<!-- Only fetches Apache CXF's WS-Notification broker and client: see ../rules.mk. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>wsnd.tests</groupId>
  <artifactId>cxf-peer</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <properties>
    <cxf.version>4.1.5</cxf.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.cxf.services.wsn</groupId>
      <artifactId>cxf-services-wsn-core</artifactId>
      <version>${cxf.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.cxf.services.wsn</groupId>
      <artifactId>cxf-services-wsn-core</artifactId>
      <version>${cxf.version}</version>
      <classifier>sources</classifier>
    </dependency>
    <dependency>
      <groupId>org.apache.cxf</groupId>
      <artifactId>cxf-rt-frontend-jaxws</artifactId>
      <version>${cxf.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.cxf</groupId>
      <artifactId>cxf-rt-transports-http-jetty</artifactId>
      <version>${cxf.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
      </plugin>
    </plugins>
  </build>
</project>
