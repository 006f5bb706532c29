/**
 * What another project implements to give Gex a transport, or a way to find a job. Plug-ins are found with
 * {@link java.util.ServiceLoader}, in the class loader of Gex. Like the rest of the API, this package keeps working in later
 * releases.
 */
@NullMarked
package dev.gex.plugin;

import org.jspecify.annotations.NullMarked;
