/**
 * Starts the processes of a host, here or through a remote shell, and carries their packets. All decisions about the
 * job are made in {@code job}.
 */
@NullMarked
package dev.gex.run.host;

import org.jspecify.annotations.NullMarked;
