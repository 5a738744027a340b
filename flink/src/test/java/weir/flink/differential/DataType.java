package weir.flink.differential;

import java.util.List;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;

/** The types of values and map keys. A number stands for one object of each. */
enum DataType {
  LONG,
  TEXT,
  /** Text in a {@link VersionedSerializer}. */
  VERSIONED,
  ENUM,
  /** Holds an enum. */
  POJO,
  /** A POJO and its subclasses, of which the serializer learns as they come. */
  SUBCLASSES,
  REGISTERED_SUBCLASSES;

  private static final List<String> HIERARCHY = List.of("Sub", "Base", "Sub", "Other");

  boolean isPojo() {
    return this == POJO || this == SUBCLASSES || this == REGISTERED_SUBCLASSES;
  }

  @SuppressWarnings("unchecked")
  TypeSerializer<Object> newSerializer(UserCode code) {
    return (TypeSerializer<Object>) newTypedSerializer(code);
  }

  private TypeSerializer<?> newTypedSerializer(UserCode code) {
    SerializerConfigImpl config = new SerializerConfigImpl();
    if (this == REGISTERED_SUBCLASSES) {
      // The order decides the tags, and each release turns it round.
      (code.release % 2 == 0 ? List.of("Other", "Sub") : List.of("Sub", "Other"))
          .forEach(name -> config.registerPojoType(code.type(name)));
    }
    switch (this) {
      case LONG:
        return LongSerializer.INSTANCE;
      case TEXT:
        return StringSerializer.INSTANCE;
      case VERSIONED:
        return new VersionedSerializer(code.release);
      case ENUM:
        return TypeInformation.of(code.type("Status")).createSerializer(config);
      case POJO:
        return TypeInformation.of(code.type("Order")).createSerializer(config);
      default:
        return TypeInformation.of(code.type("Base")).createSerializer(config);
    }
  }

  Object make(UserCode code, int number) {
    String subclass = HIERARCHY.get(number % HIERARCHY.size());
    switch (this) {
      case LONG:
        return number - 3L;
      case TEXT:
      case VERSIONED:
        return text(number);
      case ENUM:
        return code.status(number);
      case POJO:
        return code.pojo("Order", number, field -> true);
      case SUBCLASSES:
        // Flink keeps the serializer of a subclass that a subtask has met before. So whether an
        // added field is stored depends on which keys shared a subtask.
        return code.pojo(subclass, number, field -> !field.startsWith("added"));
      default:
        return code.pojo(subclass, number, field -> true);
    }
  }

  /**
   * The comma is what RocksDB puts between a list's elements. Some texts go to Weir's value files,
   * and a few outgrow a list's fragment or the direct buffer.
   */
  private static String text(int number) {
    if (number == 0) {
      return "";
    }
    if (number % 11 == 2) {
      return "w".repeat(1010 + 10 * number);
    }
    return number % 97 == 7 ? "v".repeat(40_000) + number : "\u00e9,".repeat(number % 5) + number;
  }
}
