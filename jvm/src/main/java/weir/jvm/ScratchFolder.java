package weir.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.nio.file.Paths;

/** A fresh folder. It goes when it is closed or, after a crash, when a backend opens beside it. */
public final class ScratchFolder extends NativeObject {
  public final Path path;

  ScratchFolder(NativeLibrary library, Path parent) {
    super(library, library.newFolder(parent.toString().getBytes(UTF_8)));
    path = Paths.get(new String(library.folderPath(address()), UTF_8));
  }

  @Override
  protected void free(long folder) {
    library.freeFolder(folder);
  }
}
