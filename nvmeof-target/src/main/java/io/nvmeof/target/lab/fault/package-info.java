/** Carries fault rules out, at the packet, the command and the block operation. Internal. */
@NullMarked
package io.nvmeof.target.lab.fault;

import org.jspecify.annotations.NullMarked;
