import bundlePackage from './bundle.ts';

await bundlePackage();
