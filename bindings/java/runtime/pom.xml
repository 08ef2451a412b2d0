<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>tuplewire</groupId>
    <artifactId>tuplewire-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>tuplewire</artifactId>
  <description>What the classes from `tuplewire gen java` run on</description>

  <properties>
    <module.name>tuplewire</module.name>
  </properties>
</project>
