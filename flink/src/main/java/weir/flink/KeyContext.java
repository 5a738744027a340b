package weir.flink;

import org.apache.flink.runtime.state.InternalKeyContextImpl;
import org.apache.flink.runtime.state.KeyGroupRange;

/** Flink's ways to select a key differ by release, but each ends by setting its group here. */
final class KeyContext<K> extends InternalKeyContextImpl<K> {
  private Keys<K> listener;

  KeyContext(KeyGroupRange own, int keyGroups) {
    super(own, keyGroups);
  }

  void tell(Keys<K> keys) {
    listener = keys;
  }

  @Override
  public void setCurrentKeyGroupIndex(int group) {
    super.setCurrentKeyGroupIndex(group);
    listener.onKeySelected();
  }
}
