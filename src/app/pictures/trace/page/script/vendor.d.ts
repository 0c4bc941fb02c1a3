// What ../vendor/dagre.min.js defines.
declare const dagre: typeof import("@dagrejs/dagre");
