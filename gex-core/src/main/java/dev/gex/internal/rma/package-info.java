/**
 * Put and get: a copy for a mapped peer, else the conduit's own operation, else the reference protocol.
 */
@NullMarked
package dev.gex.internal.rma;

import org.jspecify.annotations.NullMarked;
