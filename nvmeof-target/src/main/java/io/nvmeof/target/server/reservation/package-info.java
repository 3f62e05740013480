/** Who has reserved a volume, how hosts change that, and how it is stored. Internal. */
@NullMarked
package io.nvmeof.target.server.reservation;

import org.jspecify.annotations.NullMarked;
