<?xml version="1.0" encoding="UTF-8"?>
<!-- It depends on no engine. scripts/lib/jvm.sh puts the native library into target/native. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>weir</groupId>
    <artifactId>weir-parent</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>weir-jvm</artifactId>
  <description>Weir's native library and its handles, for engines on the JVM</description>

  <properties>
    <!-- A test that is asked for by name may be one of an engine. -->
    <surefire.failIfNoSpecifiedTests>false</surefire.failIfNoSpecifiedTests>
  </properties>

  <build>
    <resources>
      <resource>
        <directory>target/native</directory>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <!-- Each engine's jar takes it in, and compresses it then. -->
          <archive><compress>false</compress></archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
