<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.gex</groupId>
    <artifactId>gex-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>conduit-udp</artifactId>
  <name>Gex udp conduit</name>
  <description>Reliable messaging over UDP</description>

  <properties>
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <!-- The simulated networks are long loops, which the optimizing compiler makes several times faster. -->
    <test.jvm>-XX:+TieredCompilation</test.jvm>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.gex</groupId>
      <artifactId>gex-core</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.gex</groupId>
      <artifactId>gex-libc</artifactId>
    </dependency>
  </dependencies>
</project>
