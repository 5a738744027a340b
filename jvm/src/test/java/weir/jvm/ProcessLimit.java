package weir.jvm;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Lowers a limit of this JVM for a while. */
final class ProcessLimit {
  /** It is started first, because the JVM may be unable to start a process under the limit. */
  private static final String SCRIPT = "set -e; limit=\"prlimit --pid $PPID --$0\";"
      + " old=$($limit --output SOFT --noheadings --raw); read -r _; $limit=$1:; echo;"
      + " read -r _ || true; $limit=$old:";

  private final String resource;
  private final long value;

  private ProcessLimit(String resource, long value) {
    this.resource = resource;
    this.value = value;
  }

  static ProcessLimit addressSpace(long spareBytes) throws IOException {
    String size = Files.readAllLines(Paths.get("/proc/self/status")).stream()
        .filter(line -> line.startsWith("VmSize:")).findAny().orElseThrow();
    return new ProcessLimit("as", 1024 * Long.parseLong(size.replaceAll("\\D", "")) + spareBytes);
  }

  static ProcessLimit noDescriptors() {
    return new ProcessLimit("nofile", 0);
  }

  void during(Runnable action) throws Exception {
    Process shell = new ProcessBuilder("sh", "-c", SCRIPT, resource, Long.toString(value))
        .redirectError(ProcessBuilder.Redirect.INHERIT).start();
    try {
      shell.getOutputStream().write('\n');
      shell.getOutputStream().flush();
      if (shell.getInputStream().read() == '\n') {
        action.run();
      }
    } finally {
      shell.getOutputStream().close();
      int status = shell.waitFor();
      assertThat(status).as("the status of prlimit").isZero();
    }
  }
}
