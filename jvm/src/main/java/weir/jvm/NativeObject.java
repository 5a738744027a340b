package weir.jvm;

/** A handle to an object of the {@link NativeLibrary}. */
public abstract class NativeObject extends Handle {
  final NativeLibrary library;

  NativeObject(NativeLibrary library, long address) {
    super(address);
    this.library = library;
  }
}
