/** The control protocol between the launcher, its hosts and its ranks. Uses no other package of this module. */
@NullMarked
package dev.gex.run.protocol;

import org.jspecify.annotations.NullMarked;
