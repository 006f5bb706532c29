/** Starts the processes of a host, here or through a remote shell, and carries their packets. It decides nothing. */
@NullMarked
package dev.gex.run.host;

import org.jspecify.annotations.NullMarked;
