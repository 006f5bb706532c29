/**
 * The GASNet-1 API under its C names. {@link dev.gex.legacy.Gasnet} has every call and constant, and the structs are
 * classes here:
 *
 * <pre>{@code
 * import static dev.gex.legacy.Gasnet.*;
 * import dev.gex.legacy.*;
 * }</pre>
 *
 * <p>{@code Gasnet} inherits most calls from a chain of hidden classes, one for each chapter of the specification, so
 * that one import brings them all. Each call checks the process's state and then calls the core.
 */
@NullMarked
package dev.gex.legacy;

import org.jspecify.annotations.NullMarked;
