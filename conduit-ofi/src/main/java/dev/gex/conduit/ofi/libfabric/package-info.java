/**
 * The system's libfabric, as Java objects: loading it, choosing a provider, and one endpoint's calls. Nothing here knows
 * of frames, lanes or ranks.
 */
@NullMarked
package dev.gex.conduit.ofi.libfabric;

import org.jspecify.annotations.NullMarked;
