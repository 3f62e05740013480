/** Connect, the properties and authentication. Internal. */
@NullMarked
package io.nvmeof.target.server.command.fabrics;

import org.jspecify.annotations.NullMarked;
