/** What the launcher, its hosts and its ranks say to each other. Uses no other package of this module. */
@NullMarked
package dev.gex.run.protocol;

import org.jspecify.annotations.NullMarked;
