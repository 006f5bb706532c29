/** The part of gexrun that runs inside each rank's JVM. Uses only {@code protocol}. */
@NullMarked
package dev.gex.run.rank;

import org.jspecify.annotations.NullMarked;
