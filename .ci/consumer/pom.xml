<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>demo</groupId>
  <artifactId>demo</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <argLine>--add-opens java.base/jdk.internal.misc=ALL-UNNAMED</argLine>
    <surefire.useModulePath>false</surefire.useModulePath>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.gex</groupId>
        <artifactId>gex-bom</artifactId>
        <version>0.1.0</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>dev.gex</groupId>
      <artifactId>gex-core</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.gex</groupId>
      <artifactId>conduit-smp</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.gex</groupId>
      <artifactId>conduit-udp</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.gex</groupId>
      <artifactId>gex-launch</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.14.4</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.6.1</version>
        <configuration>
          <failIfNoTests>true</failIfNoTests>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
