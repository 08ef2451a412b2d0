<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>tuplewire</groupId>
    <artifactId>tuplewire-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>tuplewire-kafka</artifactId>
  <description>Kafka serializers for the classes from `tuplewire gen java`</description>

  <properties>
    <module.name>tuplewire.kafka</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>tuplewire</groupId>
      <artifactId>tuplewire</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-clients</artifactId>
      <version>4.1.1</version>
    </dependency>
  </dependencies>
</project>
