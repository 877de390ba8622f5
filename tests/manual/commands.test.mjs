import { testCommands } from './commands.mjs';
import { PAGES } from './pages.mjs';

testCommands(PAGES);
