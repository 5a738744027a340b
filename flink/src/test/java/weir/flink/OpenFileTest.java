package weir.flink;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OpenFileTest {
  @Test
  void fileCountsAsMissingOnlyIfItIsGone(@TempDir File folder) {
    assertThatThrownBy(() -> open(new File(folder, "gone")))
        .isInstanceOf(FileNotFoundException.class);
    // A folder fails to open as a file does on a mount that is out of order.
    assertThatThrownBy(() -> open(folder)).isExactlyInstanceOf(IOException.class).hasNoCause()
        .hasMessageContaining(folder.getName());
  }

  private static void open(File file) throws IOException {
    new OpenFile(null, new FileStateHandle(Path.fromLocalFile(file), 1));
  }
}
