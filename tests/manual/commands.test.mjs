import { testCommands } from './commands.mjs';
import { REFERENCE_PAGES } from './pages.mjs';

testCommands(REFERENCE_PAGES);
