/**
 * The layouts, codes and names of NVMe and NVMe over Fabrics. Public API.
 *
 * <p>A constant that names a field is its byte offset; a comment gives the width where it is not one byte. Fields are
 * little-endian, as every supported platform is, so a buffer's plain accessors fit them.
 */
@NullMarked
package io.nvmeof.target.spec;

import org.jspecify.annotations.NullMarked;
