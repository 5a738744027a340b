package weir.kafka.cluster;

/** The three ways in which Streams commits its stores. */
enum Guarantee { AT_LEAST_ONCE, EXACTLY_ONCE, TRANSACTIONAL_STORES }
