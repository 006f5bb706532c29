/** A conduit for Gex over TCP, with a connection for each direction and lane. */
@NullMarked
package example.tcp;

import org.jspecify.annotations.NullMarked;
